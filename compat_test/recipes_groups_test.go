package compat_test

import (
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestRecipeLaravelFairTenants(t *testing.T) {
	onEachLaravel(t, "Fair tenants in Laravel", []string{`"imports"`, `"default"`}, func(t *testing.T, s service, app *laravelApp) {
		app.eval(`foreach (range(1, 200) as $n) { dispatch(new TenantJob("big$n", $n > 3 ? "hang" : "")); }
			foreach (range(1, 3) as $n) { dispatch(new TenantJob("small$n")); }`)
		app.startWorker()
		app.awaitRecord("big4#1")
		app.expectRecord("big1#1", "small1#1", "big2#1", "small2#1", "big3#1", "small3#1", "big4#1")

		// With two workers stuck in its jobs, the big tenant gets no third.
		app.startWorker()
		app.awaitRecord("big5#1")
		app.eval(`dispatch(new TenantJob("small4"));`)
		app.work()
		app.awaitRecord("small4#1")
		s.expectStats(t, "describe-group default big", map[string]string{"ready": "195", "reserved": "2", "held-back": "group-concurrency"})
	})
}

func TestRecipeLaravelWebhooksInOrder(t *testing.T) {
	oldNew := []string{`"webhooks"`, `"default"`, "customer.id", "tenant.id", `"10s", "1m", "10m"`, `"100ms"`}
	const heading = "A customer's webhooks in order"
	tries := triesFlag(t, heading)
	onEachLaravel(t, heading, oldNew, func(t *testing.T, s service, app *laravelApp) {
		app.eval(`foreach (["a1" => "throw,hang,throw,throw,throw", "a2" => "", "a3" => "", "b1" => "", "b2" => ""] as $name => $steps) {
			dispatch(new TenantJob($name, $steps));
		}`)
		recordOf := func(customer string) string {
			others := func(event string) bool { return !strings.HasPrefix(event, customer) }
			return strings.Join(slices.DeleteFunc(app.record(), others), " ")
		}
		doomed := app.startWorker(tries)
		app.awaitRecord("a1#2")
		app.work(tries) // a second worker gets only the other customer's jobs
		expectEqual(t, recordOf("a"), "a1#1 a1#2")
		expectEqual(t, recordOf("b"), "b1#1 b2#1")
		s.expectStats(t, "describe-group default a", map[string]string{"ready": "2", "held-back": "order"})

		doomed.Kill()
		app.startWorker(tries)
		app.awaitRecord("a3#1")
		expectEqual(t, recordOf("a"), "a1#1 a1#2 a1#3 a1#4 a1#5 a1 failed a2#1 a3#1")
		expectEqual(t, app.countFailedJobs(), "1")
	})
}

const mixedRecipe = "Jobs, listeners, mail and notifications in one tube"

func TestRecipeLaravelFindsTheCustomerInEachKindOfJob(t *testing.T) {
	config := testbed.File(t, "recipe.toml", snippet(t, "recipes.md", mixedRecipe, "toml"))
	onEachLaravel(t, mixedRecipe, nil, func(t *testing.T, s service, app *laravelApp) {
		app.eval(`require "testdata/recipes/customers.php";
			foreach ([42, "42", 7] as $id) { queueEachKind(Customer::withId($id)); }`)
		s.expectStats(t, "describe-group default 42", map[string]string{"ready": "10"})
		s.expectStats(t, "describe-group default 7", map[string]string{"ready": "5"})
		for id := 1; id <= 10; id++ {
			expectEqual(t, s.checkSample(t, config, id)["group"], "42")
		}
	})
}

// Laravel 8 has no morph aliases in payloads, and writes every property.
func TestRecipeCurrentLaravelAliasesAndDefaults(t *testing.T) {
	s := serveRecipe(t, mixedRecipe)
	currentPHP.newLaravelApp(t, s.addr).eval(`require "testdata/recipes/customers.php";
		dispatch(new Export(Customer::withId(42)));
		\Illuminate\Database\Eloquent\Relations\Relation::morphMap(["client" => Customer::class]);
		\Illuminate\Contracts\Database\ModelIdentifier::useMorphMap();
		dispatch(new Export(Customer::withId(42), "pdf"));`)
	expectAtPaths(t, s.body(t, "2"), map[string]string{"data.command.customer.class": "client"})
	s.expectStats(t, "describe-group default 42", map[string]string{"ready": "2"})

	byFormat := testbed.File(t, "format.toml", "[[tube]]\nmatch = '*'\ngroup_by = 'data.command.format'")
	if note := s.checkSample(t, byFormat, 1)["note"]; !strings.Contains(note, "equals its default") {
		t.Errorf("the note on a job with the default format is %q", note)
	}
	expectValues(t, s.checkSample(t, byFormat, 2), map[string]string{"group": "pdf", "note": ""})
}
