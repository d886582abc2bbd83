<?php

declare(strict_types=1);

// Registers the adapter's autoloader, unless another copy of the adapter is already loaded. Composer loads this file
// too. The first copy to be loaded supplies every class, so two versions never mix.
if (!class_exists(Polybolt\Internal\Stdio::class)) {
    spl_autoload_register(static function (string $class): void {
        if (str_starts_with($class, 'Polybolt\\')) {
            $file = __DIR__ . '/src' . strtr(substr($class, strlen('Polybolt')), '\\', '/') . '.php';
            if (is_file($file)) {
                require $file;
            }
        }
    });
}

Polybolt\Internal\Stdio::claimIfHosted();
