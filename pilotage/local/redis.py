"""The Redis that stands in when no REDIS_URL is given."""

import secrets

import redis

from pilotage import programs
from pilotage.local.children import Children
from pilotage.local.ports import LOOPBACK, free_ports


def start_redis(children: Children) -> str:
    """Start a Redis on loopback and return its URL.

    It saves nothing: the database holds the truth, and a sweep queues again whatever an emptied Redis has lost.
    """
    (port,) = free_ports(1)
    password = secrets.token_hex(24)
    # The password goes in a file because any user of the machine can read a command line.
    configuration = children.folder / "redis.conf"
    configuration.touch(mode=0o600)
    configuration.write_text(f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\nappendonly no\n')
    child = children.start("redis", [programs.locate("redis-server"), configuration], {})
    url = f"redis://:{password}@{LOOPBACK}:{port}/0"
    children.wait_for(child, lambda: answers(url))
    return url


def answers(url: str) -> bool:
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
