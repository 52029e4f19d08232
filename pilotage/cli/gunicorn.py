"""Runs gunicorn on an application that is already loaded, so that its processes start at once."""

from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication


def serve(application: WSGIApplication, address: str, *, processes: int, threads: int, grace: int) -> None:
    options = {
        "bind": address,
        "worker_class": "gthread",
        "workers": processes,
        "threads": threads,
        "graceful_timeout": grace,
        "control_socket_disable": True,  # It would be made in the user's own home folder.
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> WSGIApplication:
            return application

    Server().run()
