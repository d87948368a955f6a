"""Starts a head and a worker node, runs experiments on them, and writes down what came out.

The head has no CPUs, so every job runs on the worker.
"""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import ray
from ray.cluster_utils import Cluster

import samesplit as ss
from tests.stubs import Learner, Reader, numbered_corpus

NODE = {"node_ip_address": "127.0.0.1", "object_store_memory": 10**8, "include_dashboard": False}


def listening_addresses():
    processes = psutil.Process().children(recursive=True)
    sockets = [s for p in processes if p.status() != "zombie" for s in p.net_connections("tcp")]
    return sorted({s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN})


def compare_while_the_worker_dies(cluster, worker, folder):
    (log := folder / "log").mkdir()
    slow = Reader(0.2, log=str(log), gate=str(folder / "gate"))
    with ThreadPoolExecutor(1) as pool:
        models = {"quick": Reader(), "slow": slow}
        running = pool.submit(ss.compare, numbered_corpus(), models, backend="ray")
        while not (list(log.iterdir()) or running.done()):
            time.sleep(0.1)
        cluster.remove_node(worker, allow_graceful=False)
        cluster.add_node(num_cpus=2, **NODE)
        (folder / "gate").touch()
        return running.result().to_dict()["models"], len(list(log.iterdir()))


def main():
    head = {"num_cpus": 0, **NODE}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    try:
        worker = cluster.add_node(num_cpus=2, **NODE)
        os.environ["RAY_ADDRESS"] = cluster.address
        found = {"addresses": listening_addresses()}
        found["scores"] = ss.compare("sample", backend="ray").to_frame()["score"].to_dict()
        tuned = ss.tune(Learner(), numbered_corpus(3000), n_trials=14, backend="ray")
        found |= {"states": list(tuned.trials["state"]), "width": tuned.best.width}
        found["rows"], found["n_fits"] = compare_while_the_worker_dies(cluster, worker, Path.home())
        (Path.home() / "found.json").write_text(json.dumps(found))
    finally:
        ray.shutdown()
        cluster.shutdown()


if __name__ == "__main__":
    main()
