"""Runs a command against a Ray cluster of two workers, then prints how many nodes had a Classifier.

Nothing here may contact another host. Turning usage reports and the dashboard off is not enough:

- Ray's API server starts all the same, and probes the metadata addresses of three clouds. So it is
  not started.
- Ray finds its own address by connecting a socket to a public DNS server, unless clusters across
  machines are off, which also makes it use loopback.
- On a machine with TPUs, it asks a metadata server about them, unless their number is given.
"""

import os
import subprocess
import sys
from unittest import mock

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Six idle workers would only make a small machine miss Ray's deadlines for starting.
os.environ |= {"RAY_enable_worker_prestart": "0", "RAY_prestart_worker_first_driver": "0"}
import ray
from ray.cluster_utils import Cluster

NODE = {"node_ip_address": "127.0.0.1", "include_dashboard": False, "resources": {"TPU": 0}}


def main():
    cluster = Cluster()
    with mock.patch.object(ray._private.node.Node, "start_api_server"):
        cluster.add_node(num_cpus=0, no_monitor=True, **NODE)
    for _ in range(2):
        # Room for one worker of two threads, and for a task that reads or writes.
        cluster.add_node(num_cpus=3, **NODE)
    subprocess.run(sys.argv[1:], env=os.environ | {"RAY_ADDRESS": cluster.address}, check=True)

    actors = cluster.global_state.actor_table(None).values()
    print(len({a["Address"]["NodeID"] for a in actors if "Classifier" in a["ActorClassName"]}))
    cluster.shutdown()


if __name__ == "__main__":
    main()
