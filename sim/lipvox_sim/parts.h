// What a driver needs to clock the parts of a design that Yosys wrote as C++. It comes before them.

#pragma once

#include <cxxrtl/cxxrtl.h>

// The generated code finds these before CXXRTL's own, whose commit branches on every register's data and
// whose memories queue a write in every cycle. They compute the same.
namespace cxxrtl_design {

struct Changes : cxxrtl::observer {
    cxxrtl::chunk_t bits = 0;
};

template <size_t Bits> struct wire : cxxrtl::wire<Bits> {
    using cxxrtl::wire<Bits>::wire;
    using cxxrtl::wire<Bits>::commit;

    CXXRTL_ALWAYS_INLINE bool commit(Changes &changes) {
        for (size_t n = 0; n < this->curr.chunks; n++) {
            changes.bits |= this->curr.data[n] ^ this->next.data[n];
            this->curr.data[n] = this->next.data[n];
        }
        return false;
    }
};

template <size_t Width> struct memory : cxxrtl::memory<Width> {
    using cxxrtl::memory<Width>::memory;
    using Word = cxxrtl::value<Width>;

    CXXRTL_ALWAYS_INLINE void update(size_t index, const Word &word, const Word &mask, int priority) {
        if (mask) cxxrtl::memory<Width>::update(index, word, mask, priority);
    }
};

// A few bits picked from a wide word, as in a table of squares, without shifting all of it.
template <size_t Bits, size_t Width, size_t OffsetBits>
CXXRTL_ALWAYS_INLINE cxxrtl::value<Bits> shift_uu(const cxxrtl::value<Width> &word,
                                                  const cxxrtl::value<OffsetBits> &offset) {
    if (Bits > 32 || OffsetBits > 32) return cxxrtl_yosys::shift_uu<Bits>(word, offset);
    auto chunk = [&](size_t n) -> uint64_t { return n < word.chunks ? word.data[n] : 0; };
    size_t first = offset.data[0] / 32;
    cxxrtl::value<Bits> picked;
    picked.data[0] = (chunk(first) | chunk(first + 1) << 32) >> offset.data[0] % 32 & picked.msb_mask;
    return picked;
}

}  // namespace cxxrtl_design

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

template <class Module> struct Part final : Module {
    // One pass is enough, unless a signal feeds some of its own bits.
    const bool one_pass = Module::eval();

    void settle() {
        this->p_clk.set(false);
        do Module::eval();
        while (!one_pass && Module::commit());
    }

    // Nothing happens on a falling edge, so none is simulated.
    void rising_edge() {
        if (!one_pass) settle();
        this->p_clk.set(true);
        this->prev_p_clk.set(false);
        Module::eval();
    }

    // Whether anything changed, which costs nothing where it is not asked.
    CXXRTL_ALWAYS_INLINE bool tick() {
        cxxrtl_design::Changes changes;
        return Module::commit(changes) | (changes.bits != 0);
    }
};

#define GET(part, port) part.p_##port.get<uint32_t>()
