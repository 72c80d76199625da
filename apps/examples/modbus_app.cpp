// The server of modbus_server.hpp as a board:
//
//     pbufkit serve --app modbus_app -- mbpoll -1 -r 1 -c 5 192.0.2.2
#include <pbufkit/board.hpp>

#include "modbus_server.hpp"

int main() { return pbufkit::run_as_board<modbus::Server>(); }
