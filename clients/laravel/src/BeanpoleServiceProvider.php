<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Queue\Events\JobAttempted;
use Illuminate\Queue\Events\JobExceptionOccurred;
use Illuminate\Queue\Events\JobTimedOut;
use Illuminate\Queue\QueueManager;
use Illuminate\Queue\TimeoutExceededException;
use Illuminate\Support\ServiceProvider;

/** Takes over every queue connection whose driver is beanstalkd. */
final class BeanpoleServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        // This runs before any Queue::extend, so an application's own connector still wins.
        $this->callAfterResolving('queue', static function (QueueManager $manager): void {
            $manager->addConnector('beanstalkd', static fn () => new Connector());
        });
    }

    public function boot(Dispatcher $events): void
    {
        $events->listen(static function (JobExceptionOccurred $event): void {
            if ($event->job instanceof Job) {
                $event->job->exceptionOccurred($event->exception);
            }
        });
        $events->listen(static function (JobAttempted $event): void {
            if ($event->job instanceof Job) {
                $event->job->attempted();
            }
        });
        $events->listen(static function (JobTimedOut $event): void {
            if ($event->job instanceof Job) {
                // This is in the signal's handler, so the trace shows where the job is stuck.
                $event->job->timedOut(TimeoutExceededException::forJob($event->job));
            }
        });
    }
}
