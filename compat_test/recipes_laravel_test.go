package compat_test

import (
	"strconv"
	"testing"

	"beanpole/internal/test/testbed"
)

// These tests hold what the recipes say of Laravel's own behaviour.

// onEachLaravel runs a test with each Laravel, on a single server with a recipe's config.
func onEachLaravel(t *testing.T, heading string, oldNew []string, test func(*testing.T, service, *laravelApp)) {
	t.Helper()
	if *through != "" {
		t.Skip("this is about Laravel, which cannot tell a cluster from a single server")
	}
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serveRecipe(t, heading, oldNew...)
		test(t, s, php.newLaravelApp(t, s.addr))
	})
}

const uniqueRecipe = "Laravel jobs that come twice"

var inDefaultTube = []string{`"refresh"`, `"default"`}

func TestRecipeLaravelJobDispatchedTwice(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serveRecipe(t, uniqueRecipe, inDefaultTube...)
		app := php.newLaravelApp(t, s.addr)
		app.push("a", "b", "a")
		s.crash()
		app.push("b")
		app.work()
		app.expectRecord("a#1", "b#1")

		app.push("a")
		s.expectStats(t, "stats", map[string]string{"current-jobs-ready": "1"})
	})
}

func TestRecipeLaravelTenantsStayApart(t *testing.T) {
	onEachLaravel(t, uniqueRecipe, inDefaultTube, func(t *testing.T, s service, app *laravelApp) {
		app.eval(`Queue::createPayloadUsing(function () use (&$tenant) { return ["tenantId" => $tenant]; });
			foreach ([1, 2, 1, 2] as $tenant) { dispatch(new ScriptedJob("a")); }`)
		s.expectStats(t, "stats", map[string]string{"cmd-put": "4", "current-jobs-ready": "2"})
	})
}

// Laravel 8 has no log context, and does not note a delay in the payload.
func TestRecipeCurrentLaravelContextsAndDelaysStayApart(t *testing.T) {
	s := serveRecipe(t, uniqueRecipe, inDefaultTube...)
	currentPHP.newLaravelApp(t, s.addr).eval(`Queue::later(3600, new ScriptedJob("a"));
		Queue::push(new ScriptedJob("a"));
		foreach ([1, 2, 1, 2] as $tenant) {
			\Illuminate\Support\Facades\Context::add("tenant", $tenant);
			Queue::push(new ScriptedJob("a"));
		}`)
	s.expectStats(t, "stats", map[string]string{"cmd-put": "6", "current-jobs-delayed": "1", "current-jobs-ready": "3"})
}

func TestRecipeLaravelPushDoesNotWaitForALater(t *testing.T) {
	onEachLaravel(t, uniqueRecipe, inDefaultTube, func(t *testing.T, s service, app *laravelApp) {
		app.eval(`Queue::later(3600, new ScriptedJob("a")); Queue::push(new ScriptedJob("a"));`)
		s.expectStats(t, "stats", map[string]string{"current-jobs-delayed": "1", "current-jobs-ready": "1"})
	})
}

func TestRecipeLaravelBatchOfEqualJobsFinishes(t *testing.T) {
	onEachLaravel(t, uniqueRecipe, inDefaultTube, func(_ *testing.T, _ service, app *laravelApp) {
		app.eval(`\Illuminate\Support\Facades\Bus::batch([new BatchedJob("a"), new BatchedJob("a")])->then(new BatchCallback())->dispatch();`)
		app.work()
		app.expectRecord("a#1", "a#1", "batch ended")
	})
}

// The same jobs go to a plain tube, where check reads each, and to the recipe's.
func TestRecipeCheckShowsTheDuplicatesThatTheServerFinds(t *testing.T) {
	config := testbed.File(t, "recipe.toml", snippet(t, "recipes.md", uniqueRecipe, "toml"))
	onEachLaravel(t, uniqueRecipe, nil, func(t *testing.T, s service, app *laravelApp) {
		const kinds = 6 // the five of queueEachKind, and the job of a batch
		app.eval(`require "testdata/recipes/customers.php";
			foreach ([1, 2] as $round) {
				queueEachKind(Customer::withId(42));
				\Illuminate\Support\Facades\Bus::batch([new BatchedJob("a")])->dispatch();
			}`)
		c := testbed.Dial(t, s.addr)
		c.Expect("use refresh", "USING refresh")
		byFingerprint := map[string]string{}
		for id := 1; id <= 2*kinds; id++ {
			fingerprint := s.checkSample(t, config, id)["fingerprint"]
			before, _ := strconv.Atoi(c.Stats("stats-tube refresh")["current-jobs-ready"])
			copyID := c.Put(0, 0, 60, s.body(t, strconv.Itoa(id)))
			if original, seen := byFingerprint[fingerprint]; seen && fingerprint != "" {
				expectEqual(t, copyID, original)
			} else {
				byFingerprint[fingerprint] = copyID
				s.expectStats(t, "stats-tube refresh", map[string]string{"current-jobs-ready": strconv.Itoa(before + 1)})
			}
		}
		// The batch's job comes twice, and so does the notification, which has an id of its own.
		s.expectStats(t, "stats-tube refresh", map[string]string{"current-jobs-ready": strconv.Itoa(kinds + 2)})
	})
}

const rateRecipe = "Laravel under a rate limit"

func TestRecipeLaravelWithoutBlockForStopsAtTheRate(t *testing.T) {
	onEachLaravel(t, rateRecipe, []string{"10/1s", "2/1h"}, func(_ *testing.T, _ service, app *laravelApp) {
		app.push("a", "b", "c")
		app.work()
		app.expectRecord("a#1", "b#1")
	})
}

func TestRecipeLaravelWithBlockForWaitsOutTheRate(t *testing.T) {
	onEachLaravel(t, rateRecipe, []string{"10/1s", "2/400ms"}, func(t *testing.T, s service, app *laravelApp) {
		app.env = append(app.env, "QUEUE_BLOCK_FOR=1")
		app.push("a", "b", "c", "d", "e")
		app.work()
		app.expectRecord("a#1", "b#1", "c#1", "d#1", "e#1")
		s.expectStats(t, "stats", map[string]string{"cmd-reserve-with-timeout": "6"})
	})
}
