#include "tools/record/watch.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/number.h"

/* The exit statuses that a shell gives for a command that it cannot run or find. */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL 128

void watch_init(struct watch *watch)
{
	struct sigaction hangup;
	sigset_t blocked;

	*watch = (struct watch){};
	sigemptyset(&watch->held);
	sigaddset(&watch->held, SIGINT);
	sigaddset(&watch->held, SIGQUIT);
	sigaddset(&watch->held, SIGTERM);
	sigaddset(&watch->held, SIGCHLD);
	/* If SIGHUP is ignored, as under nohup, it must not end the recording. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&watch->held, SIGHUP);
	/* If SIGCHLD were ignored, the kernel would discard the command's exit status. */
	signal(SIGCHLD, SIG_DFL);

	/* These two become failed writes. */
	blocked = watch->held;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &watch->original);
}

struct error *watch_spawn(struct watch *watch, char **command, bool stdout_is_taken)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int failure;

	posix_spawn_file_actions_init(&actions);
	if (stdout_is_taken)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &watch->original);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	failure = posix_spawnp(&watch->child, command[0], &actions, &attributes, command, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (!failure)
		return NULL;
	watch->child = 0;
	watch->status = failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	return error_new("cannot run '%s': %s", command[0], strerror(failure));
}

static bool command_has_ended(struct watch *watch)
{
	int status;

	if (!watch->child || waitpid(watch->child, &status, WNOHANG) <= 0)
		return false;
	watch->child = 0;
	watch->status =
		WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

bool watch_wait(struct watch *watch, int64_t ns)
{
	struct timespec timeout = { .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
	siginfo_t details;
	int number = sigtimedwait(&watch->held, &details, &timeout);

	if (number < 0)
		return false;
	if (number == SIGCHLD)
		return command_has_ended(watch);
	watch->was_signalled = true;
	/* What is typed at the terminal has reached the command already. */
	if (watch->child && (details.si_code != SI_KERNEL || number == SIGHUP))
		kill(watch->child, number);
	return true;
}

void watch_let_signals_in(struct watch *watch)
{
	/* A sender may repeat itself, as timeout(1) does. */
	while (watch_wait(watch, 0))
		;
	sigprocmask(SIG_UNBLOCK, &watch->held, NULL);
}

void watch_reap(struct watch *watch)
{
	sigprocmask(SIG_BLOCK, &watch->held, NULL);
	while (watch->child && !command_has_ended(watch))
		watch_wait(watch, NS_PER_S);
}
