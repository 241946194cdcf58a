<?php

use Psr\Container\ContainerInterface;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Bridge\Beanstalkd\Transport\BeanstalkdTransportFactory;
use Symfony\Component\Messenger\EventListener\AddErrorDetailsStampListener;
use Symfony\Component\Messenger\EventListener\SendFailedMessageForRetryListener;
use Symfony\Component\Messenger\EventListener\SendFailedMessageToFailureTransportListener;
use Symfony\Component\Messenger\EventListener\StopWorkerOnMessageLimitListener;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Middleware\SendMessageMiddleware;
use Symfony\Component\Messenger\Retry\MultiplierRetryStrategy;
use Symfony\Component\Messenger\Transport\Sender\SendersLocator;
use Symfony\Component\Messenger\Transport\Serialization\PhpSerializer;
use Symfony\Component\Messenger\Worker;

/** A message whose handler dispatches $followUps more, and throws the first $failures times. */
final class Task
{
    public function __construct(public string $name, public int $failures = 0, public int $followUps = 0)
    {
    }
}

final class Services implements ContainerInterface
{
    public function __construct(private array $services)
    {
    }

    public function get(string $id): object
    {
        return $this->services[$id];
    }

    public function has(string $id): bool
    {
        return isset($this->services[$id]);
    }
}

/** Messenger as a framework wires it: two retries, then a failure transport. */
final class Messenger
{
    /** The transports async, urgent and failed, each on the tube of its name. */
    public Services $transports;
    public MessageBus $bus;
    private array $handled = [];

    public function __construct(string $host, int $port, string $options = '')
    {
        $transports = [];
        foreach (['async', 'urgent', 'failed'] as $name) {
            $dsn = "beanstalkd://$host:$port?tube_name=$name&$options";
            $transports[$name] = (new BeanstalkdTransportFactory())->createTransport($dsn, [], new PhpSerializer());
        }
        $this->transports = new Services($transports);
        $this->bus = new MessageBus([
            new SendMessageMiddleware(new SendersLocator([Task::class => ['async']], $this->transports)),
            new HandleMessageMiddleware(new HandlersLocator([Task::class => [[$this, 'handle']]])),
        ]);
    }

    public function handle(Task $task): void
    {
        $this->handled[] = $task->name;
        for ($i = 0; $i < $task->followUps; $i++) {
            $this->bus->dispatch(new Task('follow-up'));
        }
        if (array_count_values($this->handled)[$task->name] <= $task->failures) {
            throw new RuntimeException(substr($task->name, 0, 100).' failed');
        }
    }

    /** Runs a worker for $limit deliveries, and returns the names that it handled. */
    public function consume(int $limit, array $from = ['async']): array
    {
        $retries = new Services(['async' => new MultiplierRetryStrategy(2, 0)]);
        $failures = new Services(['async' => $this->transports->get('failed')]);
        $events = new EventDispatcher();
        $events->addSubscriber(new AddErrorDetailsStampListener());
        $events->addSubscriber(new SendFailedMessageForRetryListener($this->transports, $retries));
        $events->addSubscriber(new SendFailedMessageToFailureTransportListener($failures));
        $events->addSubscriber(new StopWorkerOnMessageLimitListener($limit));

        $this->handled = [];
        $receivers = array_combine($from, array_map([$this->transports, 'get'], $from));
        (new Worker($receivers, $this->bus, $events))->run(['sleep' => 10_000]);

        return $this->handled;
    }
}
