"""Writes inputs for the fuzz target causes into the folder that it is given. In each, a subject grows or shrinks."""
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

LARGEST = 2**52 - 1  # of the numbers that a file may hold
# A part is span|cause|culprit|thread waited for|detail|activity|symbol.
PARTS = ["parse|running|worker|||user|tokenize", "parse|running|janitor|janitor||fsync", "|running|worker||spinning",
         "request|preempted|hog", "|preempted|hog||unfair", "|irq|eth0", "|idle", "|timer|worker||imposed",
         "store|io|vda|kworker/*", "|throttled|memory.high|||reclaim", "|throttled", "|unknown|||events were lost",
         "(other)|running|(other)|(other)||(other)|(other)"]
# A table, a subject that has the part, and any further rows.
SUBJECTS = [
    ("spans", "request", "why.count,spans|parse,10,\nwhy.time,spans|parse|parse|running|worker,{amount},ns\n"),
    ("spans", "request", "why.async_count,spans|upload,3,\nwhy.time,spans|upload||unknown,{amount},ns\n"),
    ("periodic", "servo", "why.table,rt,1000000000,ns\nwhy.count,rt|hog,9,\n"
                          "why.time,rt|hog||running|hog,{amount},ns\n"),
    ("rt", "worker", "why.left_out,rt,5000,ns\n"),
    ("states", "worker", ""),
    ("waits", "worker", "why.table,syscalls,1000000000,ns\nwhy.count,syscalls|fsync,{amount},\n"),
    ("locks", "extent", "why.table,syscalls,1000000000,ns\nwhy.count,syscalls|syscall_74,{amount},\n")]


def side(table: str, subject: str, more: str, parts: list[str], amount: int, count: int = 10,
         known: int = 10**9) -> str:
    return (f"why.table,{table},{known},ns\nwhy.count,{table}|{subject},{count},\n"
            f"why.time,{table}|{subject}|request|running|worker,9000000,ns\n" +
            "".join(f"why.time,{table}|{subject}|{part},{amount},ns\n" for part in parts) + more.format(amount=amount))


def pairs() -> Iterator[list[str]]:
    for subject, part in itertools.product(SUBJECTS, PARTS):
        yield [side(*subject, [part], amount) for amount in (10**6, 5 * 10**7)]
    # Mutation seldom reaches the numbers at which sums overflow.
    for subject, count, known in itertools.product(SUBJECTS, [1, LARGEST], [1, LARGEST]):
        yield [side(*subject, PARTS, amount, count, known) for amount in (1, LARGEST)]


def main(folder: Path) -> None:
    for number, sides in enumerate(pairs()):
        (folder / str(number)).write_text("\f".join(sides[::-1] if number % 5 == 4 else sides))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
