"""A real MariaDB on loopback, in a folder of its own."""

import getpass
import subprocess

import pymysql
import pytest

from scripts.servers import INSTRUCTION, find_mariadb
from tests.hosting.nginx import wait_for_port
from tests.hosting.postgres import free_port


class Mariadb:
    def __init__(self, folder):
        if not find_mariadb():
            pytest.skip(INSTRUCTION)
        self.port = free_port()
        options = ["--no-defaults", f"--datadir={folder}", f"--user={getpass.getuser()}", "--innodb-log-file-size=4M"]
        setup = ["mariadb-install-db", *options, "--skip-test-db", "--auth-root-authentication-method=normal"]
        subprocess.run(setup, check=True, capture_output=True)
        listening = ["--bind-address=127.0.0.1", f"--port={self.port}", "--socket=socket", "--log-error=log"]
        self.process = subprocess.Popen([find_mariadb(), *options, *listening])
        wait_for_port(self.port, self.process)

    def stop(self):
        self.process.kill()
        self.process.wait(60)

    def run(self, *statements):
        """As the administrator. Gives the last one's rows."""
        with pymysql.connect(host="127.0.0.1", port=self.port, user="root", autocommit=True) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall()
