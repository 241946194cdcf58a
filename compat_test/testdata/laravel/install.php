<?php
// Does for one package what Composer does, from its composer.json alone, and lets Laravel discover it.

use Illuminate\Filesystem\Filesystem;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\PackageManifest;

return function (Application $app, string $directory): void {
    $package = json_decode(file_get_contents("$directory/composer.json"), true, flags: JSON_THROW_ON_ERROR);
    foreach ($package['autoload']['psr-4'] as $prefix => $path) {
        spl_autoload_register(function (string $class) use ($directory, $prefix, $path): void {
            if (str_starts_with($class, $prefix)) {
                require "$directory/$path".strtr(substr($class, strlen($prefix)), '\\', '/').'.php';
            }
        });
    }

    $files = new Filesystem();
    $files->ensureDirectoryExists(storage_path('vendor/composer'));
    $files->replace(storage_path('vendor/composer/installed.json'), json_encode(['packages' => [$package]]));
    foreach ((new PackageManifest($files, storage_path(), storage_path('packages.php')))->providers() as $provider) {
        $app->register($provider);
    }
};
