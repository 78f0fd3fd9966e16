"""What each program that takes or feeds a table needs. None is imported until it is used."""
