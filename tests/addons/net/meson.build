stress_tests += {'net-link': files('bad_link.c', 'churn.c', 'game.c', 'oracle.c', 'wire.c')}
