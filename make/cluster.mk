# The Ray example on two nodes on loopback, each with its own server, outside CI. Every file must have plain
# ImageMagick's bytes, even if a server is killed in mid-batch. The system must allow `unshare --map-root-user`.

.PHONY: test-cluster

build/cluster/requirements.txt: tests/cluster/requirements.txt tests/clients/requirements.txt | needs
	python3 -m venv build/cluster
	build/cluster/bin/pip install -q -r $<
	cp $< $@

# In namespaces of its own, Ray reaches only loopback, and every process ends with the test or with make.
test-cluster: needs build build/cluster/requirements.txt
	PYTHONPATH=examples exec setpriv --pdeathsig KILL unshare --map-root-user --net --pid --mount-proc --kill-child \
	  build/cluster/bin/python -u tests/cluster/check.py "$(abspath $(RELEASE))/magick-accel"
