"""Writes inputs for the fuzz target causes into the folder that it is given. In each, one part grows or shrinks."""
import sys
from pathlib import Path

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


def side(table: str, subject: str, more: str, part: str, amount: int) -> str:
    return (f"why.table,{table},1000000000,ns\nwhy.count,{table}|{subject},10,\n"
            f"why.time,{table}|{subject}|request|running|worker,9000000,ns\n"
            f"why.time,{table}|{subject}|{part},{amount},ns\n" + more.format(amount=amount))


def main(folder: Path) -> None:
    for number, (subject, part) in enumerate((subject, part) for subject in SUBJECTS for part in PARTS):
        sides = [side(*subject, part, amount) for amount in (1000000, 50000000)]
        (folder / str(number)).write_text("\f".join(sides[::-1] if number % 4 == 3 else sides))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
