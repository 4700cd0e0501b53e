/* Changes files in every usual way, and prints what it then sees. `argv[1]` is its folder. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRY(call) printf(#call ": %d\n", (call) < 0 ? errno : 0)

static void put(const char *path, const char *mode, const char *text) {
  FILE *file = fopen(path, mode);
  fputs(text, file);
  fclose(file);
}

static void show(const char *path) {
  char text[64] = "";
  struct stat status = {0};
  FILE *file = fopen(path, "r");
  if (file) fread(text, 1, 63, file);
  printf("%s `%s` %d ", file ? "found" : "gone", text, stat(path, &status));
  printf("%ld %d\n", (long)status.st_size, access(path, R_OK));
}

int main(int argc, char **argv) {
  char absolute[4096];
  sprintf(absolute, "%s/data/../data/absolute", argv[1]);
  put("data/appended", "a", " more"), show("data/appended");
  put("data/updated", "r+", "UP"), show("data/updated");
  put(absolute, "w", "new"), show("data/absolute");
  put("data/link", "w", "through the link"), show("data/target");
  TRY(rename("data/renamed", "data/replaced")), show("data/renamed"), show("data/replaced");
  TRY(remove("data/removed")), show("data/removed");
  TRY(remove("data/removed"));
  TRY(truncate("data/cut", 2)), show("data/cut");
  TRY(chmod("data/kept", 0600));
  TRY(open("data/kept", O_CREAT | O_EXCL | O_WRONLY, 0600));
  TRY(open("nowhere/file", O_CREAT | O_WRONLY, 0600));
  TRY(rmdir("data/folder"));
  TRY(rename("data/folder", "data/moved")), show("data/moved/inner"), show("data/folder/inner");
  TRY(mkdir("data/made", 0700));
  TRY(chdir("data/made"));
  TRY(symlink("../linked", "pointer"));
  put("pointer", "a", "!"), put("own", "w", "own"), show("../kept");
  TRY(chdir("../.."));
  show("data/linked"), show("data/made/own");
  struct dirent **entries;
  for (int i = 0, count = scandir("data", &entries, 0, alphasort); i < count; i++) puts(entries[i]->d_name);
  fflush(stdout);
  TRY(system("echo child > data/spawned; cat data/spawned data/appended; rm -r data/moved"));
  show("data/spawned"), show("data/moved/inner");
  put("/dev/null", "w", "nothing");
  TRY(fclose(tmpfile()));
}
