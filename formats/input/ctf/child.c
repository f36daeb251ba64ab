#ifdef HAVE_BABELTRACE2
#include "formats/input/ctf/child.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "formats/input/ctf/chunks.h"
#include "util/memory_cap.h"

/* The library allocates whatever length a file states, so one step is watched for these. */
#define STEP_MEMORY_MAX_KIB (1 << 20)
#define STEP_SECONDS_MAX 20
#define TICKS_PER_SECOND 10
#define INHERITED_FILES_MAX 1024

/* Streams are busy at different times, so each needs a few chunks in hand to keep a child at work.
 */
#define CHUNKS_AHEAD 4
/* Beyond one for each stream, a child makes no more than this many that nobody has asked for. */
#define SPARE_CHUNKS_MAX 8

/* A stream's chunks that are made and not yet sent, by their numbers. */
struct backlog {
	struct message chunks[CHUNKS_AHEAD];
	uint64_t sent;
};

struct child {
	const struct ctf_job *job;
	int socket;
	bt_self_component_sink *sink;
	struct event_classes classes;
	uint64_t stream_count;
	struct stream_reader *readers;
	struct backlog *backlogs; /* of each */
};

static volatile sig_atomic_t ticks_in_step;

static void on_tick(int signal UNUSED)
{
	static long start_kib;
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	if (!ticks_in_step)
		start_kib = usage.ru_maxrss;
	if (++ticks_in_step > STEP_SECONDS_MAX * TICKS_PER_SECOND ||
	    usage.ru_maxrss - start_kib > STEP_MEMORY_MAX_KIB)
		_exit(EXIT_FAILURE);
}

/* The library keeps a file open for each stream. */
static void make_room_for_files(int socket)
{
	struct rlimit files;

	for (int inherited = STDERR_FILENO + 1; inherited < INHERITED_FILES_MAX; inherited++) {
		if (inherited != socket)
			close(inherited);
	}
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* The parent reports whatever goes wrong here, so nothing is printed and no core is left. */
static void confine(void)
{
	struct timeval tick = { 0, 1000000 / TICKS_PER_SECOND };
	int nowhere = open("/dev/null", O_WRONLY);

	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	/* The parent acts on these, and the child ends when it finds the socket closed. */
	for (const int *each = (const int[]){ SIGHUP, SIGINT, SIGTERM, 0 }; *each; each++)
		signal(*each, SIG_IGN);
	sigaction(SIGPROF, &(struct sigaction){ .sa_handler = on_tick, .sa_flags = SA_RESTART },
		  NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ tick, tick }, NULL);
}

static void send_all(const struct child *child, const void *bytes, size_t size)
{
	for (const char *at = bytes, *end = at + size; at < end;) {
		ssize_t sent = send(child->socket, at, end - at, MSG_NOSIGNAL);

		if (sent < 0)
			_exit(EXIT_FAILURE);
		at += sent;
	}
}

static void reply(const struct child *child, enum reply_kind kind, uint64_t stream,
		  const void *bytes, size_t size)
{
	send_all(child, &(struct reply_header){ kind, stream, size }, sizeof(struct reply_header));
	if (size)
		send_all(child, bytes, size);
	ticks_in_step = 0;
}

static __attribute__((noreturn)) void fail(const struct child *child, const char *cause)
{
	memory_cap_check();
	reply(child, REPLY_FAILURE, 0, cause, strlen(cause));
	_exit(EXIT_FAILURE);
}

/* A stream's file is opened only when it is asked for, as another child may serve it. */
static struct stream_reader *open_reader(struct child *child, uint64_t stream)
{
	struct stream_reader *reader = &child->readers[stream];

	if (reader->iterator)
		return reader;
	*reader = (struct stream_reader){ child->job, &child->classes };
	if (bt_message_iterator_create_from_sink_component(
		    child->sink,
		    bt_self_component_sink_borrow_input_port_by_index(child->sink, stream),
		    &reader->iterator))
		fail(child, library_failure());
	return reader;
}

static void describe_environment(const bt_trace *trace, struct message *message)
{
	uint64_t count = trace ? bt_trace_get_environment_entry_count(trace) : 0;

	message_add_number(message, count);
	for (uint64_t i = 0; i < count; i++) {
		const bt_value *value;
		const char *name;
		char number[24];

		bt_trace_borrow_environment_entry_by_index_const(trace, i, &name, &value);
		message_add_text(message, name);
		if (!bt_value_is_string(value))
			snprintf(number, sizeof(number), "%" PRId64,
				 bt_value_integer_signed_get(value));
		message_add_text(message,
				 bt_value_is_string(value) ? bt_value_string_get(value) : number);
	}
}

static void describe(struct child *child)
{
	struct message message = { 0 };
	const bt_trace *trace = NULL;

	for (uint64_t i = 0; i < child->stream_count; i++) {
		reply(child, REPLY_WORKING, i, NULL, 0);
		if (map_find(&child->job->crashes, MAP_KEY(i)))
			continue;
		stream_reader_peek(open_reader(child, i));
		stream_reader_close(&child->readers[i]);
		if (child->readers[i].stream)
			trace = bt_stream_borrow_trace_const(child->readers[i].stream);
	}
	describe_environment(trace, &message);
	event_classes_describe(&child->classes, &message);
	message_add_number(&message, child->stream_count);
	for (uint64_t i = 0; i < child->stream_count; i++) {
		const struct stream_reader *reader = &child->readers[i];
		const bt_stream *stream = reader->stream;

		message_add_number(
			&message,
			stream ? bt_stream_class_get_id(bt_stream_borrow_class_const(stream)) : 0);
		message_add_number(&message, stream ? reader->cpu : CPU_UNKNOWN);
	}
	reply(child, REPLY_DESCRIPTION, 0, message.at, message.count);
}

static void make_chunk(struct child *child, uint64_t stream)
{
	struct stream_reader *reader = &child->readers[stream];
	const uint64_t *crash = map_find(&child->job->crashes, MAP_KEY(stream));

	reply(child, REPLY_WORKING, stream, &reader->chunks_made, sizeof(reader->chunks_made));
	if (crash && *crash == reader->chunks_made)
		stream_reader_give_up(reader);
	else
		stream_reader_next(reader);

	struct message *kept =
		&child->backlogs[stream].chunks[(reader->chunks_made - 1) % CHUNKS_AHEAD];
	struct message spare = *kept;

	*kept = reader->chunk;
	reader->chunk = spare;
}

/* Makes a chunk for the stream that has the fewest in hand. False if all have enough. */
static bool work_ahead(struct child *child)
{
	uint64_t neediest = 0, fewest = CHUNKS_AHEAD, spare = 0;

	for (uint64_t i = 0; i < child->stream_count; i++) {
		uint64_t held = child->readers[i].chunks_made - child->backlogs[i].sent;

		spare += held ? held - 1 : 0;
		if (child->readers[i].iterator && held < fewest) {
			neediest = i;
			fewest = held;
		}
	}
	if (fewest == CHUNKS_AHEAD || (fewest && spare >= SPARE_CHUNKS_MAX))
		return false;
	make_chunk(child, neediest);
	return true;
}

static bool await_request(struct child *child, struct chunk_request *request)
{
	while (!poll(&(struct pollfd){ child->socket, POLLIN }, 1, 0) && work_ahead(child))
		;
	return recv(child->socket, request, sizeof(*request), MSG_WAITALL) == sizeof(*request) &&
	       request->stream < child->stream_count;
}

static void serve(struct child *child)
{
	struct chunk_request request;

	child->backlogs = xcalloc(child->stream_count, sizeof(*child->backlogs));
	while (await_request(child, &request)) {
		struct stream_reader *reader = open_reader(child, request.stream);
		struct backlog *backlog = &child->backlogs[request.stream];
		struct message *chunk = &backlog->chunks[request.number % CHUNKS_AHEAD];

		/* A child that replaces a dead one has to catch up. */
		while (reader->chunks_made <= request.number)
			make_chunk(child, request.stream);
		reply(child, REPLY_CHUNK, request.stream, chunk->at, chunk->count);
		backlog->sent = request.number + 1;
		free(chunk->at);
		*chunk = (struct message){ 0 };
	}
}

/* The library's own muxer would end all streams where one fails, so the sink has a port for each.
 */
static bt_component_class_initialize_method_status
initialize_sink(bt_self_component_sink *sink, bt_self_component_sink_configuration *settings UNUSED,
		const bt_value *parameters UNUSED, void *data)
{
	struct child *child = data;

	bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), child);
	for (uint64_t i = 0; i < child->stream_count; i++) {
		SCOPED(free) char *name = xasprintf("%" PRIu64, i);

		if (bt_self_component_sink_add_input_port(sink, name, NULL, NULL))
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *sink)
{
	struct child *child =
		bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));

	child->sink = sink;
	child->readers = xcalloc(child->stream_count, sizeof(*child->readers));
	if (child->job->describes)
		describe(child);
	else
		serve(child);
	_exit(EXIT_SUCCESS);
}

static bt_graph *open_source(const struct child *child, const bt_component_source **ret)
{
	const bt_plugin *plugin = NULL;
	bt_value *parameters = bt_value_map_create(), *inputs;

	bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);

	const bt_component_class_source *class =
		plugin ? bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs") : NULL;

	if (!class)
		fail(child, "its plugin 'ctf' is not installed");
	if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, child->job->directory))
		fail(child, library_failure());
	/* Version 2 of CTF needs a later protocol between the components than version 1 does. */
	for (uint64_t protocol = 0;; protocol++) {
		bt_graph *graph = bt_graph_create(protocol);

		if (graph && !bt_graph_add_source_component(graph, class, "source", parameters,
							    BT_LOGGING_LEVEL_NONE, ret))
			return graph;

		SCOPED(free) char *cause = library_failure();

		if (protocol == bt_get_maximal_mip_version())
			fail(child, cause);
	}
}

void child_main(const struct ctf_job *job, int socket)
{
	struct child child = { job, socket };
	const bt_component_source *source;
	const bt_component_sink *sink;

	make_room_for_files(socket);
	confine();

	bt_graph *graph = open_source(&child, &source);
	bt_component_class_sink *class = bt_component_class_sink_create("ftally", consume);

	child.stream_count = bt_component_source_get_output_port_count(source);
	if (!class || bt_component_class_sink_set_initialize_method(class, initialize_sink) ||
	    bt_graph_add_sink_component_with_initialize_method_data(
		    graph, class, "sink", NULL, &child, BT_LOGGING_LEVEL_NONE, &sink))
		fail(&child, library_failure());
	for (uint64_t i = 0; i < child.stream_count; i++) {
		if (bt_graph_connect_ports(
			    graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			    bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL))
			fail(&child, library_failure());
	}
	/* This returns only if it fails. */
	bt_graph_run(graph);
	fail(&child, library_failure());
}
#endif
