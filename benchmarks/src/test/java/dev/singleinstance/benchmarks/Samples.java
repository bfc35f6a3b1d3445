package dev.singleinstance.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Measurements of one thing. */
final class Samples {

    private final List<Double> values = new ArrayList<>();

    synchronized void add(double value) {
        values.add(value);
    }

    synchronized double percentile(double share) {
        Collections.sort(values);
        return values.get((int) Math.min(values.size() - 1, share * values.size()));
    }

    double median() {
        return percentile(0.5);
    }

    /** The median and the range. */
    String spread(int decimals) {
        String number = "%,." + decimals + "f";
        return (number + " (" + number + " to " + number + ")").formatted(median(), percentile(0), percentile(1));
    }

    /** Runs one round to warm up, then the rounds that count. Each starts with another entrant, so that drift hits all. */
    static <T> Map<T, Samples> interleaved(List<T> entrants, int rounds, Measurement<T> measurement) throws Exception {
        Map<T, Samples> results = new LinkedHashMap<>();
        entrants.forEach(entrant -> results.put(entrant, new Samples()));
        for (int round = 0; round <= rounds; round++) {
            for (int i = 0; i < entrants.size(); i++) {
                T entrant = entrants.get((i + round) % entrants.size());
                double value = measurement.take(entrant, round == 0);
                if (round > 0) {
                    results.get(entrant).add(value);
                }
            }
        }
        return results;
    }

    interface Measurement<T> {
        double take(T entrant, boolean warmingUp) throws Exception;
    }
}
