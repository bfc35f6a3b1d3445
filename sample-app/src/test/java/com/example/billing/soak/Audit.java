package com.example.billing.soak;

import static com.example.billing.soak.Books.ACCOUNTS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.example.billing.soak.Books.Billed;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Checks the invoices against the two rules: no account is billed twice for a night, and every account is billed for each
 * night that is still owed. Restart number n lies between the lives n - 1 and n.
 */
record Audit(List<LocalDate> due, Map<LocalDate, Billed> billed, List<Life> lives) {

    List<String> violations() {
        List<String> found = new ArrayList<>();
        new TreeMap<>(billed).forEach((night, bills) -> {
            if (bills.invoices() > bills.accounts()) {
                found.add("Billed twice: %s has %d invoices for %d accounts"
                        .formatted(night, bills.invoices(), bills.accounts()));
            }
        });
        due.stream()
                .filter(night -> !isComplete(night) && forgottenBy(night).isEmpty())
                .forEach(night -> found.add("Still owed: " + progress(night)));
        return found;
    }

    /** The unfinished nights that an empty restart excuses. */
    List<LocalDate> forgotten() {
        return due.stream().filter(night -> forgottenBy(night).isPresent()).toList();
    }

    String report() {
        List<LocalDate> owed =
                due.stream().filter(night -> forgottenBy(night).isEmpty()).toList();
        Map<String, Run> runs = new HashMap<>();
        lives.forEach(life ->
                life.runs().forEach(run -> runs.merge(run.id(), run, (old, fresh) -> fresh.isRunning() ? old : fresh)));
        List<String> lines = new ArrayList<>(List.of(
                "Nights: %d due, %d started, %d of them more than once"
                        .formatted(
                                due.size(),
                                due.stream().filter(this::wasStarted).count(),
                                due.stream()
                                        .filter(night -> runs.values().stream()
                                                        .filter(run ->
                                                                run.night().equals(night))
                                                        .count()
                                                > 1)
                                        .count()),
                "Runs: %d, last seen as %s"
                        .formatted(
                                runs.size(),
                                runs.values().stream().collect(groupingBy(Run::outcome, TreeMap::new, counting()))),
                "Invoices: %d, of which %d are doubles"
                        .formatted(
                                billed.values().stream()
                                        .mapToInt(Billed::invoices)
                                        .sum(),
                                billed.values().stream()
                                        .mapToInt(bills -> bills.invoices() - bills.accounts())
                                        .sum()),
                "Nights still owed: %d, of which %d billed every account"
                        .formatted(
                                owed.size(),
                                owed.stream().filter(this::isComplete).count())));
        IntStream.range(1, lives.size()).mapToObj(this::describe).forEach(lines::add);
        return String.join("\n", lines);
    }

    /** The restart that excuses an unfinished night. Redis had not got beyond the night, and never knew of it again. */
    private OptionalInt forgottenBy(LocalDate night) {
        boolean succeeded = lives.stream()
                .flatMap(life -> life.runs().stream())
                .anyMatch(run -> run.night().equals(night) && run.succeeded());
        if (succeeded || isComplete(night)) {
            return OptionalInt.empty();
        }
        return IntStream.range(1, lives.size())
                .filter(restart -> lives.get(restart).hadNoRecordAt(Nights.tickOf(night))
                        && lives.subList(0, restart).stream().noneMatch(life -> life.wentPast(night))
                        && lives.subList(restart, lives.size()).stream().noneMatch(life -> life.showed(night)))
                .findFirst();
    }

    private String describe(int restart) {
        String forgotten = due.stream()
                .filter(night -> forgottenBy(night).equals(OptionalInt.of(restart)))
                .map(this::progress)
                .collect(joining("; "));
        return "Empty restart %d, with %s, forgot %s"
                .formatted(
                        restart,
                        lives.get(restart - 1)
                                .newest()
                                .map(run -> run.night() + " " + run.outcome() + " on " + run.instance())
                                .orElse("no run on record"),
                        forgotten.isEmpty() ? "nothing" : forgotten);
    }

    private String progress(LocalDate night) {
        return wasStarted(night)
                ? "%s, with %d of %d accounts billed".formatted(night, accountsBilled(night), ACCOUNTS)
                : night + ", never started";
    }

    private boolean wasStarted(LocalDate night) {
        return billed.containsKey(night) || lives.stream().anyMatch(life -> life.showed(night));
    }

    private boolean isComplete(LocalDate night) {
        return accountsBilled(night) == ACCOUNTS;
    }

    private int accountsBilled(LocalDate night) {
        return billed.containsKey(night) ? billed.get(night).accounts() : 0;
    }
}
