"""`python -m riskmill.api` is the `riskmill` command."""

from riskmill.api.cli import main

main(prog_name="riskmill")
