"""The `ray` command, without its search for this machine's address, which opens a socket towards a public DNS server.

RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 switches that search off in all of Ray's processes, but also makes
`ray start --address` refuse to run. This lifts the refusal, and keeps the search off.
"""

from ray._private import ray_constants, services
from ray.scripts.scripts import main

ray_constants.ENABLE_RAY_CLUSTER = True
services.node_ip_address_from_perspective = lambda _address=None: "127.0.0.1"
main()
