# The tests of each add-on that is built. Its folder adds to `unit_tests`, `stress_tests` and
# `fuzz_targets`, or declares tests of its own. Every test program links the add-ons.

foreach addon_name, addon : addons
  subdir(addon_name)
endforeach
