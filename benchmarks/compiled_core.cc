// Feeds the core's stream ports as fast as they take bytes. `compiled_core.py` is the caller.

#include "Vlipvox_core.h"

struct Message {
    const uint8_t *bytes;
    uint64_t size, taken = 0;

    void offer(uint8_t &data, uint8_t &valid, uint8_t &last) const {
        valid = taken < size, last = taken + 1 == size, data = valid ? bytes[taken] : 0;
    }
};

// Notes the cycle in which each reply byte leaves. Returns how many left within the limit.
extern "C" uint64_t run(const uint8_t *image_bytes, uint64_t image_size, const uint8_t *frame_bytes,
                        uint64_t frames_size, uint8_t *replies, uint64_t *cycles, uint64_t replies_size,
                        uint64_t cycle_limit) {
    VerilatedContext context;
    context.threads(1);
    Vlipvox_core core(&context);
    Message image{image_bytes, image_size}, frames{frame_bytes, frames_size};
    uint64_t given = 0;
    core.aresetn = core.m_axis_replies_tready = 1;
    for (uint64_t cycle = 0; cycle < cycle_limit && given < replies_size; cycle++) {
        image.offer(core.s_axis_image_tdata, core.s_axis_image_tvalid, core.s_axis_image_tlast);
        frames.offer(core.s_axis_frames_tdata, core.s_axis_frames_tvalid, core.s_axis_frames_tlast);
        core.aclk = 0, core.eval();
        image.taken += core.s_axis_image_tvalid && core.s_axis_image_tready;
        frames.taken += core.s_axis_frames_tvalid && core.s_axis_frames_tready;
        if (core.m_axis_replies_tvalid) {
            cycles[given] = cycle;
            replies[given++] = core.m_axis_replies_tdata;
        }
        core.aclk = 1, core.eval();
    }
    return given;
}
