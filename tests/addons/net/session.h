// Plays a list of packets, which may be anything, into a client or a server, and checks the result.
//
// Each packet follows its size, in two bytes. Its checksum is put right first, so that a fuzzer
// gets past it.
#ifndef TESTS_NET_SESSION_H
#define TESTS_NET_SESSION_H

#include "churn.h"

typedef struct session_result {
    uint32_t refused;
    weft_net_info info;
    uint32_t heard; ///< Messages that reached the world.
} session_result;

/// These abort if a check fails.
session_result session_into_client(const uint8_t *data, size_t left);
session_result session_into_server(const uint8_t *data, size_t left);

/// The server that takes the packets. Client 0 owns `hero`, and ticks go on between its packets.
typedef struct session_server {
    churn churn;
    weft_net_server *server;
    weft_entity hero;
} session_server;

session_server *session_server_open(void);
void session_server_tick(session_server *s);
void session_server_close(session_server *s);

void session_seal(uint8_t *packet, size_t size);

#endif
