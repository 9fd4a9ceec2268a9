/* A GLX program for the tests: `on_x font`, `flush` or `fork`. It declares what it calls, so that
   it needs no headers. Each frame fills its 64 by 64 window, or with `font` writes a word. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned long Id;
struct Visual { void *visual; Id id; int screen, depth; };
void *XOpenDisplay(char *), *glXCreateContext(void *, struct Visual *, void *, int);
struct Visual *glXChooseVisual(void *, int, int *);
Id XDefaultRootWindow(void *), XLoadFont(void *, char *), XCreateColormap(void *, Id, void *, int);
Id XCreateWindow(void *, Id, int, int, int, int, int, int, int, void *, Id, Id *);
void XMapWindow(void *, Id), glXMakeCurrent(void *, Id, void *), glXSwapBuffers(void *, Id);
void glXUseXFont(Id, int, int, int), glClear(int), glFlush(void), glRasterPos2i(int, int);
void glRecti(int, int, int, int), glCallLists(int, int, char *);

int main(int count, char **words) {
    int font = !strcmp(words[1], "font"), flush = !strcmp(words[1], "flush");
    int wanted[] = {4, 12, 16, flush ? 0 : 5, 0};
    void *x = XOpenDisplay(0);
    struct Visual *visual = glXChooseVisual(x, 0, wanted);
    Id root = XDefaultRootWindow(x), settings[15] = {0};
    settings[12] = XCreateColormap(x, root, visual->visual, 0);
    Id window = XCreateWindow(x, root, 0, 0, 64, 64, 0, visual->depth, 1, visual->visual, 1 << 13 | 8, settings);
    XMapWindow(x, window);
    glXMakeCurrent(x, window, glXCreateContext(x, visual, 0, 1));
    if (font) glXUseXFont(XLoadFont(x, "fixed"), 32, 96, 32);
    for (int frame = 0; frame < 6; frame++) {
        glClear(0x4000);
        if (font) glRasterPos2i(-1, 0), glCallLists(6, 0x1401, "a word");
        else glRecti(-1, -1, 1, 1);
        if (!font && !flush) {
            if (!fork()) exit(1);
            wait(0);
        }
        flush ? glFlush() : glXSwapBuffers(x, window);
    }
}
