// Runs the synthesised iCEBreaker alone under Verilator, wrapped as test_alone_netlist.py does.
// Arguments: the flash's contents, their address, and the microphone's words. Prints `watched` after each frame.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "Vbench.h"
#include "pins.h"

constexpr int HOP = 160, LONGEST_BOOT = 5000000;

int main(int, char **arguments) {
    Verilated::randReset(2);  // what has no initial value, such as an SPRAM, starts as anything
    Vbench board;
    Microphone microphone;
    Flash flash;
    std::ifstream contents(arguments[1], std::ios::binary), words(arguments[3]);
    flash.contents.assign(std::istreambuf_iterator<char>(contents), {});
    flash.address = atoi(arguments[2]);
    microphone.words.assign(std::istream_iterator<int32_t>(words), {});

    uint64_t frames = 1;
    for (int cycle = 0; !microphone.starves(board.word) && (microphone.sent || cycle < LONGEST_BOOT); cycle++) {
        microphone.see(board.clock, board.word);
        flash.see(!board.cs_n, board.sck, board.copi);
        board.data = microphone.data, board.cipo = flash.cipo;
        for (int level : {0, 1}) board.clk = level, board.eval();
        if (microphone.sent == (frames + 1) * HOP - 1) {  // just before the next frame's last sample
            for (auto word : board.watched.m_storage) printf("%u ", word);
            printf("%d %d\n", !board.red_n, !board.green_n);
            frames++;
        }
    }
}
