import threading
import time

from sqlalchemy import update

from node.scheduling.pulse import Pulse
from node.storage.jobs import finish
from node.storage.queues import due_images
from node.storage.tables import Image
from node.working.lanes import Lanes, Queue
from tests.support.images import radiograph
from tests.support.servers import wait_for


def run_lanes(node, images, during_job, tried_before=()):
    """The sets of images that were in hand together."""
    in_hand, together, done = set(), [], []

    def work(image):
        in_hand.add(image.id)
        together.append(set(in_hand))
        during_job()
        in_hand.remove(image.id)
        with node.store.database.writing() as session:
            done.append(finish(session, image))

    for _ in range(images):
        node.receive(radiograph())
    with node.store.database.writing() as session:
        session.execute(update(Image).where(Image.id.in_(tried_before)).values(attempts=1))
    lanes = Lanes(node.store.database, Pulse(None), [Queue(due_images(), work)], count=2)
    lanes.answer_bell()
    wait_for(lambda: len(done) == images, seconds=30)
    lanes.stop()
    assert all(done)
    return together


def test_one_ring_empties_the_queue_two_at_a_time(node):
    pair = threading.Barrier(2, timeout=20)
    assert max(map(len, run_lanes(node, 6, pair.wait))) == 2


def test_an_image_that_was_tried_before_runs_alone(node):
    together = run_lanes(node, 6, lambda: time.sleep(0.1), tried_before=(2, 5))
    assert [each for each in together if each & {2, 5}] == [{2}, {5}]
