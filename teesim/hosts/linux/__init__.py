"""host=linux: the monitor on OpenSBI, under Debian's kernel."""
