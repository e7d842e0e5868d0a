// Files, on Windows. Its own calls translate no bytes, and take any name.
#include "base/os/file.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum {
    NAMES_TO_TRY = 10000,       // other threads take names, and a killed process may have left some
    LARGEST_TRANSFER = 1 << 30, // the calls count in 32 bits
    RENAME_TRIES = 20,          // a virus scanner or an indexer holds a file for a moment
    RENAME_PAUSE_MS = 10,
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
};

static const WCHAR long_prefix[] = L"\\\\?\\", long_share_prefix[] = L"\\\\?\\UNC";
enum { LONG_PREFIX = 4, LONG_SHARE_PREFIX = 7 };

static wf_file_error last_error(void) {
    return (wf_file_error)GetLastError();
}

static wf_file_error error_unless(BOOL succeeded) {
    return succeeded ? 0 : last_error();
}

static bool narrow(const WCHAR *text, char *out, size_t size) {
    return WideCharToMultiByte(CP_UTF8, 0, text, -1, out, (int)size, NULL, NULL) > 0;
}

const char *wf_file_error_text(wf_file_error error, char *room, size_t size) {
    WCHAR text[256];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, (DWORD)error, 0, text, ARRAYSIZE(text), NULL);
    while (length > 0 && wcschr(L". \r\n", text[length - 1])) text[--length] = 0;
    if (length == 0 || !narrow(text, room, size)) snprintf(room, size, "system error %d", error);
    return room;
}

typedef struct wide_path {
    const WCHAR *text; // in `room`
    WCHAR room[LONG_SHARE_PREFIX + WF_PATH_SIZE];
} wide_path;

// The whole path in UTF-16. A long one gets the prefix that lifts the limit of MAX_PATH.
static wf_file_error widen(const char *path, wide_path *out) {
    WCHAR given[WF_PATH_SIZE], *whole = out->room + LONG_SHARE_PREFIX;
    if (!*path) return ERROR_PATH_NOT_FOUND;
    if (strlen(path) >= WF_PATH_SIZE) return ERROR_FILENAME_EXCED_RANGE;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, WF_PATH_SIZE))
        return last_error();
    DWORD length = GetFullPathNameW(given, WF_PATH_SIZE, whole, NULL);
    if (length == 0) return last_error();
    if (length >= WF_PATH_SIZE) return ERROR_FILENAME_EXCED_RANGE;
    out->text = whole;
    if (length < MAX_PATH) return 0;
    if (whole[1] == L':')
        out->text = wmemcpy(whole - LONG_PREFIX, long_prefix, LONG_PREFIX);
    else if (whole[2] != L'?' && whole[2] != L'.') // \\server\share, which keeps one backslash
        out->text = wmemcpy(whole + 1 - LONG_SHARE_PREFIX, long_share_prefix, LONG_SHARE_PREFIX);
    return 0;
}

static HANDLE handle_of(const wf_file *file) {
    assert(file->open);
    return (HANDLE)file->handle;
}

static wf_file_error open_as(wf_file *file, const char *path, DWORD access, DWORD creation,
                             SECURITY_ATTRIBUTES *security) {
    *file = (wf_file){0};
    wide_path wide;
    wf_file_error error = widen(path, &wide);
    if (error) return error;
    HANDLE handle =
        CreateFileW(wide.text, access, SHARE_ALL, security, creation, FILE_ATTRIBUTE_NORMAL, NULL);
    *file = (wf_file){(intptr_t)handle, handle != INVALID_HANDLE_VALUE};
    return error_unless(file->open);
}

wf_file_error wf_file_open(wf_file *file, const char *path) {
    return open_as(file, path, GENERIC_READ, OPEN_EXISTING, NULL);
}

static DWORD one_transfer(size_t size) {
    return size < LARGEST_TRANSFER ? (DWORD)size : LARGEST_TRANSFER;
}

wf_file_error wf_file_read(const wf_file *file, char *data, size_t capacity, size_t *size) {
    assert(capacity > 0);
    DWORD got = 0;
    wf_file_error error =
        error_unless(ReadFile(handle_of(file), data, one_transfer(capacity), &got, NULL));
    *size = got;
    return error == ERROR_BROKEN_PIPE ? 0 : error; // that is how a pipe ends
}

wf_file_error wf_file_close(wf_file *file) {
    if (!file->open) return 0;
    HANDLE handle = handle_of(file);
    file->open = false;
    return error_unless(CloseHandle(handle));
}

// The length of the part of a path that names its folder or its drive, with the separator.
static int folder_length(const char *path) {
    int length = (int)strlen(path);
    while (length > 0 && !strchr("/\\:", path[length - 1])) length--;
    return length;
}

static wf_file_error open_temporary(wf_new_file *file, SECURITY_ATTRIBUTES *security) {
    wf_file_error error = ERROR_FILE_EXISTS;
    for (int attempt = 0; error == ERROR_FILE_EXISTS && attempt < NAMES_TO_TRY; attempt++) {
        int length =
            snprintf(file->temporary, WF_PATH_SIZE, "%.*s.weft-%lu-%d.tmp",
                     folder_length(file->path), file->path, GetCurrentProcessId(), attempt);
        error = length >= WF_PATH_SIZE
                    ? ERROR_FILENAME_EXCED_RANGE
                    : open_as(&file->file, file->temporary, GENERIC_WRITE, CREATE_NEW, security);
    }
    if (error) file->temporary[0] = 0;
    return error;
}

// The open file's own name, past any links. Some drives cannot tell, and those have no links.
static void follow_links(wf_new_file *file) {
    WCHAR target[WF_PATH_SIZE];
    char text[WF_PATH_SIZE];
    DWORD length = GetFinalPathNameByHandleW(handle_of(&file->file), target, WF_PATH_SIZE, 0);
    if (length <= LONG_PREFIX || length >= WF_PATH_SIZE) return;
    bool on_drive = target[LONG_PREFIX + 1] == L':';
    if (narrow(target + (on_drive ? LONG_PREFIX : 0), text, sizeof text)) strcpy(file->path, text);
}

// The temporary gets the old file's access list, if the disk has such lists.
static wf_file_error open_in_place_of_old(wf_new_file *file) {
    _Alignas(void *) char list[4096];
    DWORD needed;
    bool has_list = GetKernelObjectSecurity(handle_of(&file->file), DACL_SECURITY_INFORMATION, list,
                                            sizeof list, &needed);
    follow_links(file);
    (void)wf_file_close(&file->file);
    SECURITY_ATTRIBUTES security = {sizeof security, has_list ? list : NULL, FALSE};
    return open_temporary(file, &security);
}

wf_file_error wf_new_file_create(wf_new_file *file, const char *path) {
    file->file = (wf_file){0};
    file->temporary[0] = 0;
    file->regular = true;
    file->may_signal = false;
    snprintf(file->path, WF_PATH_SIZE, "%s", path);
    // This changes nothing, and refuses a folder or a file that is read-only.
    wf_file_error error = open_as(&file->file, path, GENERIC_WRITE, OPEN_EXISTING, NULL);
    for (int tries = 1; error == ERROR_SHARING_VIOLATION && tries < RENAME_TRIES; tries++) {
        Sleep(RENAME_PAUSE_MS);
        error = open_as(&file->file, path, GENERIC_WRITE, OPEN_EXISTING, NULL);
    }
    if (error) return error == ERROR_FILE_NOT_FOUND ? open_temporary(file, NULL) : error;
    file->regular = GetFileType(handle_of(&file->file)) == FILE_TYPE_DISK;
    return file->regular ? open_in_place_of_old(file) : 0;
}

wf_file_error wf_new_file_write(const wf_new_file *file, const char *data, size_t size) {
    for (DWORD written; size > 0; data += written, size -= written) {
        if (!WriteFile(handle_of(&file->file), data, one_transfer(size), &written, NULL))
            return last_error();
        if (written == 0) return ERROR_DISK_FULL;
    }
    return 0;
}

// The temporary may stay open, since its handle shares the right to rename it.
static wf_file_error rename_temporary(const wf_new_file *file) {
    wide_path from, to;
    wf_file_error error = widen(file->temporary, &from);
    if (error || (error = widen(file->path, &to))) return error;
    for (int tries = 1;; tries++) {
        error = error_unless(
            MoveFileExW(from.text, to.text, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
        bool held = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
        if (!held || tries == RENAME_TRIES) return error;
        Sleep(RENAME_PAUSE_MS);
    }
}

wf_file_error wf_new_file_publish(wf_new_file *file) {
    if (!file->regular) return 0;
    if (!FlushFileBuffers(handle_of(&file->file))) return last_error();
    wf_file_error error = file->temporary[0] ? rename_temporary(file) : 0;
    if (!error) file->temporary[0] = 0;
    return error;
}

wf_file_error wf_new_file_cut(const wf_new_file *file, uint64_t size) {
    assert(file->regular);
    HANDLE handle = handle_of(&file->file);
    LARGE_INTEGER end = {.QuadPart = (LONGLONG)size};
    return error_unless(SetFilePointerEx(handle, end, NULL, FILE_BEGIN) && SetEndOfFile(handle));
}

wf_file_error wf_new_file_close(wf_new_file *file) {
    bool unpublished = file->file.open && file->temporary[0];
    wf_file_error error = wf_file_close(&file->file);
    wide_path wide;
    if (unpublished && !widen(file->temporary, &wide)) DeleteFileW(wide.text);
    return error;
}
