<?php
// Records the verbs of each write by the package's socket. PHP looks for a function in the caller's namespace first.

namespace Beanpole\Laravel;

function fwrite($stream, string $data): int|false
{
    preg_match_all('/^\S+/m', $data, $verbs);
    file_put_contents(storage_path('record'), implode(' ', $verbs[0])."\n", FILE_APPEND);

    return \fwrite($stream, $data);
}
