# ENVIRONMENT

*TMPDIR*
	Where a trace is unpacked if it is compressed as a whole or comes from a pipe.

# FILES

_share/doc/ftally_
	The manual, under the installation's prefix.

_share/ftally/capture.sh_
	A recorder for boards that have only BusyBox.

# SEE ALSO

@PAGES@*ftally-record*(1), *trace-cmd*(1)
