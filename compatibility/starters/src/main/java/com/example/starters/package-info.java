@NullMarked
package com.example.starters;

import org.jspecify.annotations.NullMarked;
