# The Python environment in which tests/command.rs runs Wand.

test: build/wand/requirements.txt

build/wand/requirements.txt: tests/clients/requirements.txt | needs
	python3 -m venv build/wand
	build/wand/bin/pip install -q -r $<
	cp $< $@
