<?php
// Has Laravel and Symfony Messenger put jobs, and saves their bodies beside this file. It needs
// a new server with -z 200000, whose address is in QUEUE_ADDRESS:
//
//   APP_STORAGE=$(mktemp -d); touch $APP_STORAGE/database.sqlite; export APP_STORAGE
//   .tools/current-php/bin/php compat_test/testdata/laravel/artisan eval 'require "internal/web/testdata/write.php";'

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldBeEncrypted;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Encryption\Encrypter;
use Illuminate\Queue\SerializesModels;

$clients = __DIR__.'/../../../compat_test/testdata';
require "$clients/keys/Import.php";
require "$clients/symfony/autoload.php";
require "$clients/symfony/Messenger.php";

class SendInvoice implements ShouldQueue
{
    use Queueable;
    use SerializesModels;

    public function __construct(public string $note, protected string $to, private Customer $customer)
    {
    }
}

final class ChargeCard extends SendInvoice implements ShouldBeEncrypted
{
}

app()->instance('encrypter', new Encrypter(random_bytes(32), 'aes-256-cbc'));
[$host, $port] = explode(':', $_SERVER['QUEUE_ADDRESS']);
$bus = (new \Messenger($host, (int) $port))->bus;
$customer = Customer::withId(7);
$invoice = fn (string $note) => new SendInvoice($note, 'ada@example.com', $customer);
$laravel = fn (object $job) => fn () => \Queue::push($job);

$puts = [
    'laravel' => $laravel($invoice('order 1000')->onQueue('mail')),
    'laravel-chained' => $laravel($invoice('first')->chain([new Import('imports/Zoë.csv', 42, [], $customer), $invoice('last')])),
    'laravel-encrypted' => $laravel(new ChargeCard('secret', 'ada@example.com', $customer)),
    'laravel-escaped' => $laravel($invoice("żółw 😀 https://example.com/a \"b\"\x1b[1m\u{202e}<b>")),
    'laravel-large' => $laravel($invoice(str_repeat('0123456789', 7000))),
    'symfony' => fn () => $bus->dispatch(new \Task("Zoë O'Brien")),
    'symfony-binary' => fn () => $bus->dispatch(new \Task("\xff\xfe")),
];

$server = stream_socket_client("tcp://$host:$port");
$id = 0;
foreach ($puts as $name => $put) {
    $put();
    fwrite($server, 'peek '.++$id."\r\n");
    [, , $size] = explode(' ', trim(fgets($server)));
    file_put_contents(__DIR__."/$name.json", substr(stream_get_contents($server, $size + 2), 0, -2));
}
