// Clocks the three parts of `ByteChip`, which Yosys wrote as C++, and moves bytes to and from them.
// `virtual_chip.py` is the caller. CXXRTL's `wire`, `memory::update`, `shift_uu`, `prev_` clocks and port
// names are no stable interface, so pyproject.toml pins Yosys. Run tests/test_virtual_board.py to move it.

#include "parts.h"

// Each file ends in a factory of the same name, which is not used.
#define cxxrtl_design_create create_link
#include "link.cc"
#undef cxxrtl_design_create
#define cxxrtl_design_create create_core
#include "core.cc"
#undef cxxrtl_design_create
#include "lips.cc"

// Only parts with work to do are clocked.
// - The link sleeps while its state and inputs stay as they were: it could not change anyway.
// - A unit runs while the link serves it. To the unit that is only a shorter pause between two bytes.
struct Chip {
    Part<cxxrtl_design::p_link> link;
    Part<cxxrtl_design::p_core> core;
    Part<cxxrtl_design::p_lips> lips;
    bool link_changed = true, serving_core = false, serving_lips = false;
    uint64_t byte_cycles, since_byte = 0;

    explicit Chip(int byte_cycles) : byte_cycles(byte_cycles) {}
};

#define TO_UNIT(unit, port) unit.p_##port.set(GET(link, port))
#define TO_LINK(port, level) (link_awake |= GET(link, port) != (level), link.p_##port.set<uint32_t>(level))

constexpr uint32_t BUSY = 1;  // the first field of `Status`

// Mirrors `_Run` in virtual_chip.py.
struct Run {
    const uint8_t *input;
    uint8_t *output;
    uint64_t input_size, output_size, cycle_limit, quiet_limit;
    uint64_t taken, given, cycles, quiet;
};

EXPORT Chip *chip_new(int byte_cycles) { return new Chip(byte_cycles); }

EXPORT void chip_delete(Chip *chip) { delete chip; }

EXPORT void chip_run(Chip *chip, Run *shared, bool reset) {
    auto &link = chip->link;
    auto &core = chip->core;
    auto &lips = chip->lips;
    Run run = *shared;
    for (; run.cycles < run.cycle_limit && run.quiet < run.quiet_limit; run.cycles++) {
        // The link's outputs depend on its registers alone, so they are known first.
        bool link_awake = chip->link_changed;
        if (link_awake) link.settle();
        bool busy = GET(link, status) & BUSY;

        bool core_reset = reset || GET(link, reset__core);
        bool for_core = GET(link, image____valid) || GET(link, frames____valid);
        chip->serving_core = busy && (chip->serving_core || for_core);
        if (chip->serving_core || core_reset) {
            core.p_rst.set(core_reset);
            TO_UNIT(core, image____valid);
            TO_UNIT(core, image____payload);
            TO_UNIT(core, frames____valid);
            TO_UNIT(core, frames____payload);
            TO_UNIT(core, replies____ready);
            core.rising_edge();
            TO_LINK(image____ready, GET(core, image____ready));
            TO_LINK(frames____ready, GET(core, frames____ready));
            TO_LINK(replies____valid, !core_reset && GET(core, replies____valid));
            if (GET(core, replies____valid)) TO_LINK(replies____payload, GET(core, replies____payload));
            core.tick();
        }

        bool lips_reset = reset || GET(link, reset__lips);
        chip->serving_lips = busy && (chip->serving_lips || GET(link, pictures____valid));
        if (chip->serving_lips || lips_reset) {
            lips.p_rst.set(lips_reset);
            TO_UNIT(lips, pictures____valid);
            TO_UNIT(lips, pictures____payload);
            TO_UNIT(lips, readings____ready);
            lips.rising_edge();
            TO_LINK(pictures____ready, GET(lips, pictures____ready));
            TO_LINK(readings____valid, !lips_reset && GET(lips, readings____valid));
            if (GET(lips, readings____valid)) TO_LINK(readings____payload, GET(lips, readings____payload));
            lips.tick();
        }

        bool waiting = run.taken < run.input_size, room = run.given < run.output_size;
        bool due = ++chip->since_byte >= chip->byte_cycles || !busy;
        bool offered = waiting && due && GET(link, received____ready);
        bool sending = GET(link, sent____valid);
        TO_LINK(rst, reset);
        TO_LINK(received____valid, offered);
        if (offered) {
            TO_LINK(received____payload, run.input[run.taken]);
            run.taken++;
            chip->since_byte = 0;
        }
        TO_LINK(sent____ready, room);
        if (sending && room) run.output[run.given++] = GET(link, sent____payload);
        run.quiet = waiting || sending || busy ? 0 : run.quiet + 1;
        if (link_awake) {
            link.rising_edge();
            chip->link_changed = link.tick();
        }
    }
    *shared = run;
}
