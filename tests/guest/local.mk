EXTRA_DIST += tests/guest/boot tests/guest/make-image \
	tests/guest/client.py tests/guest/machine.py tests/guest/main.py \
	tests/guest/test_clock.py tests/guest/test_package.py tests/guest/test_power.py \
	tests/guest/test_restart.py tests/guest/test_service.py tests/guest/test_user.py
