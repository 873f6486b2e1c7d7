from trilode.cli import run

run()
