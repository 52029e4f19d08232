from apps.base import installation


def test_it_is_healthy_under_any_host_name_once_prepared(client, db, settings, redis_url):
    settings.REDIS_URL = redis_url
    before = client.get("/healthz")
    installation.load()

    after = client.get("/healthz", headers={"Host": "pod.invalid:8000"})

    assert (before.status_code, before.json()) == (503, {"database": False, "redis": True})
    assert (after.status_code, after.json()) == (200, {"database": True, "redis": True})


def test_it_is_not_healthy_without_redis(client, db, settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/absent.sock"
    installation.load()

    response = client.get("/healthz")

    assert (response.status_code, response.json()) == (503, {"database": True, "redis": False})
