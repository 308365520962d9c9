"""One module of cases for each family of operators. The harness imports them all."""
