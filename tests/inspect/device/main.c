/* Plays the scenes that the command line names, and then sleeps. Without any, the device is idle. */
#include <string.h>

#include "device.h"

enum { sys_write0 = 4, sys_get_cmdline = 0x15 };

extern const struct scene __start_scenes[], __stop_scenes[];
void* volatile* on_main_stack;

static void semihost(int number, const void* pointer) {
    register int operation __asm("r0") = number;
    register const void* argument __asm("r1") = pointer;
    __asm volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

void print(const char* text) { semihost(sys_write0, text); }

NOT_INLINED void* expect(const char* name, void* address) {
    char digits[] = " 00000000\n";
    for (int place = 0; place < 8; ++place)
        digits[8 - place] = "0123456789abcdef"[(u32_t)address >> 4 * place & 15];
    print(name);
    print(digits);
    return address;
}

NOT_INLINED static void play(const char* name) {
    const struct scene* scene = __start_scenes;
    while (strcmp(scene->name, name) != 0) ++scene;
    scene->play();
}

void reset(void) {
    static char words[80];
    static struct {
        char* text;
        int size;
    } line;
    void* volatile in_hand = NULL;
    on_main_stack = &in_hand;
    line.text = words;
    line.size = sizeof words;
    semihost(sys_get_cmdline, &line);
    start_allocators();
    start_stack();
    for (char* word = words; *word != '\0'; word += strlen(word) + 1) {
        word[strcspn(word, " ")] = '\0';
        play(word);
    }
    HALT_HERE("wfi");
}

SCENE(idle) {}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset};
