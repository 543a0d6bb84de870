// What is wired to a board alone: a microphone, a flash chip and a host's UART. Each sees only its pins,
// once in every cycle of the board's clock.

#pragma once

#include <cstdint>
#include <deque>
#include <vector>

// An I2S microphone on the left channel. While it does not drive its pin, that is pulled up.
struct Microphone {
    std::deque<int32_t> words;
    uint64_t sent = 0;
    bool data = true;

    // Whether the next cycle would need a word that has not been given yet.
    bool starves(bool word) const { return was_word && !word && words.empty(); }

    void see(bool clock, bool word) {
        if (was_clock && !clock) {
            data = bits >> 31;
            bits = bits << 1 | 1;
            if (was_word && !word) {
                bits = uint32_t(words.front()) << 8 | 0xff;
                words.pop_front();
                sent++;
            }
        }
        was_clock = clock, was_word = word;
    }

  private:
    uint32_t bits = ~0u;
    bool was_clock = false, was_word = true;
};

// A W25Q128 as the FPGA's configuration leaves it: asleep. It holds `contents` from `address` on.
struct Flash {
    std::vector<uint8_t> contents;
    uint32_t address = 0;
    bool cipo = true;

    void see(bool selected, bool clock, bool copi) {
        if (!selected) {
            if (clocks == 8 && command == WAKE_UP) awake = true;
            clocks = 0, cipo = true;
        } else if (clock && !was_clock) {
            if (clocks < 8) command = command << 1 | copi;
            else if (clocks < 32) place = (place << 1 | copi) & 0xffffff;
            clocks++;
        } else if (!clock && was_clock && awake && clocks >= 8) {
            cipo = answer(clocks / 8) >> (7 - clocks % 8) & 1;
        }
        was_clock = clock;
    }

  private:
    enum { WAKE_UP = 0xab, READ_ID = 0x9f, READ_DATA = 0x03, ID = 0xef4018 };

    uint8_t answer(uint32_t byte) const {
        if (command == READ_ID && byte < 4) return ID >> 8 * (3 - byte);
        uint32_t at = place + (byte - 4) - address;
        return command == READ_DATA && byte >= 4 && at < contents.size() ? contents[at] : 0xff;
    }

    uint32_t clocks = 0, place = 0;
    uint8_t command = 0;
    bool awake = false, was_clock = false;
};

// The host's end of a UART with 8 data bits and no parity.
struct Uart {
    std::deque<uint8_t> sending;
    double bit_cycles = 1;
    bool out = true;

    // The byte that ends in this cycle, or -1.
    int see(bool in) {
        if (send_time >= 0 || !sending.empty()) send();
        bool fell = was_in && !in;
        was_in = in;
        if (receive_time < 0) {
            if (fell) receive_time = 0, count = 0;
            return -1;
        }
        if (++receive_time < (count + 0.5) * bit_cycles) return -1;
        received = received >> 1 | in << 9;
        if (++count < 10) return -1;
        receive_time = -1;
        return in && !(received & 1) ? received >> 1 & 0xff : -1;
    }

  private:
    void send() {
        int bit = ++send_time / bit_cycles;
        out = (sending.front() << 1 | 0x600) >> bit & 1;
        if (bit == 10) sending.pop_front(), send_time = -1;
    }

    int send_time = -1, receive_time = -1, count = 0, received = 0;
    bool was_in = true;
};
