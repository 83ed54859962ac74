# tests/checks/examples.sh builds and runs these.
EXTRA_DIST += examples/CMakeLists.txt examples/profile.c examples/native.py examples/profile.rs \
	examples/scopes.cc
