// Clocks the two parts of `AloneChip`, which Yosys wrote as C++, with the devices of pins.h on its pins.
// `virtual_board.py` is the caller.

#include <random>

#include "../parts.h"
#include "pins.h"

#define cxxrtl_design_create create_controller
#include "controller.cc"
#undef cxxrtl_design_create
#include "core.cc"

// Mirror `_EVENT` and `Seen` in virtual_board.py, and `Switch.STROBE`.
struct Event {
    uint64_t cycle, samples, busy_cycles;
    int32_t kind, value;
};
enum { RECEIVED = -1, REPLIED = -2, STROBED = -3, STROBE = 16 };

// The core runs from the first byte that it is offered until a while after the last that it took or gave,
// and throughout a frame. To the core that is only a shorter pause between two frames.
constexpr int LINGERING_CYCLES = 64;

struct Board {
    Part<cxxrtl_design::p_controller> controller;
    Part<cxxrtl_design::p_core> core;
    Microphone microphone;
    Flash flash;
    Uart host;
    std::vector<Event> events;
    uint64_t cycle = 0, busy_cycles = 0;
    int lingering = LINGERING_CYCLES;
    bool scoring = false, restarting = true, strobe = false;

    void note(int kind, uint32_t value) {
        events.push_back({cycle, microphone.sent, busy_cycles, kind, int32_t(value)});
    }

    bool is_wanted() { return GET(controller, image____valid) || GET(controller, frames____valid) || restarting; }

    void clock_core();
    void clock();
};

#define COPY(from, to, port) to.p_##port.set(GET(from, port))

void Board::clock_core() {
    controller.settle();  // what it offers depends on its registers alone
    core.p_rst.set(restarting);
    COPY(controller, core, image____valid);
    COPY(controller, core, image____payload);
    COPY(controller, core, frames____valid);
    COPY(controller, core, frames____payload);
    COPY(controller, core, replies____ready);
    COPY(controller, core, rows____read__data);
    core.rising_edge();
    COPY(core, controller, image____ready);
    COPY(core, controller, frames____ready);
    COPY(core, controller, replies____valid);
    COPY(core, controller, replies____payload);
    COPY(core, controller, rows____select);
    COPY(core, controller, rows____address);
    COPY(core, controller, rows____write);
    COPY(core, controller, rows____write__data);
    core.tick();

    if (GET(core, frames____valid)) scoring = true;
    if (GET(controller, replies____valid) && GET(core, replies____ready)) {
        note(REPLIED, GET(controller, replies____payload));
        if (GET(controller, replies____payload) >> 8) scoring = false;
    }
    if (restarting) scoring = false;
    if (is_wanted()) lingering = LINGERING_CYCLES;
    if (!scoring && !--lingering) {
        controller.p_image____ready.set(0u);
        controller.p_frames____ready.set(0u);
    }
}

inline void Board::clock() {
    controller.p_rst.set(restarting);
    controller.p_microphone____data.set(microphone.data);
    controller.p_flash____cipo.set(flash.cipo);
    controller.p_rx.set(host.out);
    if (lingering) clock_core();
    controller.rising_edge();
    if (GET(controller, monitor____written)) note(GET(controller, monitor____port), GET(controller, monitor____value));
    busy_cycles += !GET(controller, monitor____idle);
    if (is_wanted()) lingering = LINGERING_CYCLES;
    restarting = GET(controller, restart);
    controller.tick();
    cycle++;
}

EXPORT Board *board_new(const uint8_t *contents, uint32_t size, uint32_t address) {
    auto board = new Board;
    board->flash.contents.assign(contents, contents + size);
    board->flash.address = address;
    // As an SPRAM does, the engine's memory starts with anything in it.
    std::mt19937 noise;
    auto &words = board->controller.memory_p_ram_2e_words;
    for (size_t n = 0; n < words.depth; n++) words[n].set<uint32_t>(noise());
    return board;
}

EXPORT void board_delete(Board *board) { delete board; }

EXPORT void board_hear(Board *board, const int32_t *words, uint64_t count) {
    board->microphone.words.insert(board->microphone.words.end(), words, words + count);
}

EXPORT void board_send(Board *board, const uint8_t *bytes, uint64_t count, double bit_cycles) {
    board->host.sending.insert(board->host.sending.end(), bytes, bytes + count);
    board->host.bit_cycles = bit_cycles;
}

// Runs for so many cycles, or until the microphone has no word left. Returns the count of new events.
EXPORT uint64_t board_run(Board *board, uint64_t cycles, const Event **events, uint64_t *cycle) {
    auto &pins = board->controller;
    board->events.clear();
    for (; cycles && !board->microphone.starves(GET(pins, microphone____word)); cycles--) {
        board->microphone.see(GET(pins, microphone____clock), GET(pins, microphone____word));
        board->flash.see(GET(pins, flash____select), GET(pins, flash____clock), GET(pins, flash____copi));
        int byte = board->host.see(GET(pins, tx));
        if (byte >= 0) board->note(RECEIVED, byte);
        bool strobe = GET(pins, switches) & STROBE;
        if (strobe && !board->strobe) board->note(STROBED, GET(pins, index));
        board->strobe = strobe;
        board->clock();
    }
    *events = board->events.data(), *cycle = board->cycle;
    return board->events.size();
}
