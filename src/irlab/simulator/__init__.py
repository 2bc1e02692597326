"""Running a kernel on the CPU, and telling listeners what its threads did."""
