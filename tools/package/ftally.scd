# EXAMPLES

*sudo ftally-record -o run.dat -d 10s*
	Records ten seconds of all that the tables need.

*ftally info run.dat*
	Says what the recording holds and lost, and which tables it gives.

*ftally periodic --total --format table run.dat*
	Shows whether each real-time loop kept its deadlines.

*ftally explain run.dat*
	Follows the stalls that stand out to their causes.

*ftally export run.dat --worst 1 -o stall.pftrace*
	Writes the stall that stands out most, for Perfetto's viewer.

*ftally report run.dat -o report*
	Writes every table, a workbook and a page of charts.

*ftally compare before/ --vs after/*
	Exits with 1 if the runs in after/ are worse than those in before/.

# ENVIRONMENT

*TMPDIR*
	The folder for temporary files, such as the rows of a large table, or a trace that is
	unpacked or comes from a pipe.

# FILES

_share/doc/ftally_
	The changelog, and in _docs_ the guide and the reference, under the installation's prefix.

_share/ftally/capture.sh_
	A recorder for boards that have only BusyBox.

# SEE ALSO

@PAGES@*ftally-record*(1), *trace-cmd*(1)
