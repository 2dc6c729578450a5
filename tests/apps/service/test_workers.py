"""Real worker processes on a real PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def database(postgres):
    return postgres()


@pytest.fixture(scope="module")
def service(serve, database):
    with serve("--db", database, workers=2) as service:
        yield service


def test_a_second_message_through_another_worker_is_told_busy(service, model):
    chat = service.start()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(service.say, chat, "save and hold")
        port, gate = model.held.get(timeout=60)
        worker = service.worker_at(port)
        worker.suspend()  # So the next message can only go to the other one.
        try:
            quick = service.say(chat, "quick")
        finally:
            worker.resume()
            gate.set()
    assert (quick.status_code, slow.result().status_code) == (409, 200) and "busy" in quick.json()["detail"]
    assert service.say(chat, "next").json()["reply"] == "Heard: save and hold | next"


@pytest.mark.parametrize(("given", "status"), [(401, 502), (500, 502), (429, 503)])
def test_a_model_that_fails_loses_nothing_and_shows_no_key(service, model, given, status):
    chat = service.start()
    service.say(chat, "one")
    failed = service.say(chat, f"fail {given}")
    assert failed.status_code == status and "not kept" in failed.json()["detail"]
    assert model.key not in failed.text + service.log and str(model.server_port) not in failed.text
    assert "The model failed" in service.log and chat not in service.log
    assert service.say(chat, "two").json()["reply"] == "Heard: one | two"


def test_a_killed_worker_leaves_no_half_turn_and_a_restart_loses_nothing(service, model, serve, database):
    chat = service.start()
    service.say(chat, 'call update_username {"username": "Ada"}')
    before = service.read(chat)
    with ThreadPoolExecutor() as pool:
        doomed = pool.submit(service.say, chat, "save and hold")
        port, gate = model.held.get(timeout=60)
        service.worker_at(port).kill()
        gate.set()
    assert isinstance(doomed.exception(), httpx2.TransportError)
    assert service.read(chat) == before
    assert service.say(chat, "call transfer_to_weather {}").status_code == 200

    service.process.terminate()
    service.process.wait(60)
    with serve("--db", database) as restarted:
        turn = restarted.say(chat, "again").json()
    assert (turn["agent"], turn["variables"]) == ("Weather", {"username": "Ada"})
    assert turn["reply"] == 'Heard: call update_username {"username": "Ada"} | call transfer_to_weather {} | again'
