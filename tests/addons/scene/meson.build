unit_tests += {'scene': files('fixture.c', 'load.c', 'mistakes.c', 'misuse.c', 'round_trip.c', 'stage.c')}
fuzz_targets += {'scene': files('stage.c')}
