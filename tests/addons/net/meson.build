net_game = files('churn.c', 'game.c')
net_session = net_game + files('session.c')
unit_tests += {'net': net_session + files('misuse.c', 'packets.c', 'pair.c', 'timing.c', 'views.c', 'wire.c')}
stress_tests += {'net-link': net_game + files('bad_link.c', 'oracle.c', 'wire.c')}
fuzz_targets += {'net_client': net_session, 'net_server': net_session}
