package com.example.billing.soak;

import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One run of the job, as its record in Redis shows it. */
record Run(String id, LocalDate night, String instance, String outcome) {

    /** Newest first. {@code docs/internals/formats.md} gives the format. */
    static List<Run> allIn(String record) {
        return Stream.of(record.split(" \\| ", -1)).skip(1).map(Run::parse).toList();
    }

    boolean succeeded() {
        return outcome.equals("succeeded");
    }

    boolean isRunning() {
        return outcome.equals("running");
    }

    private static Run parse(String text) {
        Map<String, String> fields = new HashMap<>();
        for (String pair : text.split(" ", -1)) {
            String[] sides = pair.split("=", 2);
            fields.put(sides[0], sides[1]);
        }
        return new Run(
                fields.get("id"),
                Nights.of(Instant.parse(fields.get("tick"))),
                fields.get("by"),
                fields.get("outcome"));
    }
}
