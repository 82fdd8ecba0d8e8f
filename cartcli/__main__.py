from cartcli.cli.main import run

run()
