<?php
// The script of docs/recipes.md's robot. It notes its start and end in a file,
// and in between waits for as long as FILE.hold exists.

$type = json_decode(stream_get_contents(STDIN), flags: JSON_THROW_ON_ERROR)->type;
file_put_contents($argv[1], "start $type\n", FILE_APPEND);
for ($patience = 3000; $patience > 0 && file_exists("$argv[1].hold"); $patience--) {
    usleep(10_000);
}
file_put_contents($argv[1], "end\n", FILE_APPEND);
